// Drives the page in Chromium. With WAGGLE_SCREENSHOTS set to a folder, `checkScreen` also saves each screen there.
import { execFileSync } from 'node:child_process'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { Browser, Page } from 'playwright-core'
import { needs } from './programs.js'

const require = createRequire(import.meta.url)

export const withChromium = needs('chromium')

const WIDE = { width: 1280, height: 800 }
const NARROW = { width: 375, height: 740 }

let browser: Promise<Browser> | undefined
/** Uncaught errors, breaches of the content security policy, dialogs that a script opened, and requests to other hosts. */
const problems: string[] = []

afterAll(async () => {
  await (await browser)?.close()
  expect(problems).toEqual([])
})

const launch = (): Promise<Browser> =>
  require('playwright-core').chromium.launch({
    executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic'],
  })

/** Opens the printed link in a browser with nothing stored, and then goes to `path`, such as `/runs/ID`. */
export async function openPage({ url, token }: { url: string; token?: string }, path = ''): Promise<Page> {
  const context = await (await (browser ??= launch())).newContext({ viewport: WIDE })
  context.setDefaultTimeout(90_000)
  const page = await context.newPage()
  page.on('pageerror', (error) => problems.push(error.message))
  page.on(
    'console',
    (message) => /Content Security Policy/i.test(message.text()) && problems.push(message.text()),
  )
  page.on('dialog', (dialog) => (problems.push(`A dialog opened: ${dialog.message()}`), dialog.dismiss()))
  page.on('request', (request) => request.url().startsWith(url) || problems.push(`Fetched ${request.url()}`))
  if (token) await page.goto(`${url}/#token=${token}`).then(() => page.waitForURL(`${url}/#/`))
  if (path || !token) await page.goto(`${url}/#${path}`)
  return page
}

/** Holds what is shown to axe's rules, wide and light and then narrow and dark. Nothing may scroll the page sideways. */
export async function checkScreen(page: Page, name: string): Promise<void> {
  await page.evaluate(require('axe-core').source)
  for (const [size, viewport, colorScheme] of [
    ['narrow', NARROW, 'dark'],
    ['wide', WIDE, 'light'],
  ] as const) {
    await page.setViewportSize(viewport)
    await page.emulateMedia({ colorScheme })
    const folder = process.env.WAGGLE_SCREENSHOTS
    if (folder) await page.screenshot({ path: join(folder, `${name}-${size}.png`), fullPage: true })
    const violations = await page.evaluate(
      `axe.run().then(({ violations }) => violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => id + ': ' + html)))`,
    )
    const overflow = await page.evaluate('document.documentElement.scrollWidth - innerWidth')
    expect({ name, size, violations, overflow }).toEqual({ name, size, violations: [], overflow: 0 })
  }
}
