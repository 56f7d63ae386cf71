/** The engine's heaviest modules. Each blocks the thread while it loads, for up to a few tenths of a second. */
const PARTS = [
  () => import('@temporalio/common'),
  () => import('@temporalio/client'),
  () => import('./context.js'),
  () => import('./hive.js'),
  () => import('../worker/create.js'),
]

/** Loads the engine a part at a time, each once `goodMoment` resolves, so that a front end stays responsive. */
export async function preloadEngine(goodMoment: () => Promise<void>): Promise<void> {
  for (const load of PARTS) {
    await goodMoment()
    await load()
  }
}
