// The CPU time and memory of process trees, from Linux's /proc.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { sum } from '../figures.js'

const SAMPLE_MS = 100

/** A process may end at any moment. */
function orEmpty(read) {
  try {
    return read()
  } catch {
    return ''
  }
}

function statOf(pid) {
  const fields = orEmpty(() => readFileSync(`/proc/${pid}/stat`, 'utf8'))
    .split(') ')
    .at(-1)
    .split(' ')
  const ms = (from) => 10 * sum(fields.slice(from, from + 2).map(Number))
  return { pid, parent: Number(fields[1]), ownMs: ms(11), reapedMs: ms(13) }
}

/** The proportional set size, in which a shared page counts once. */
const bytesOf = (pid) =>
  1024 *
  Number(/^Pss: +(\d+)/m.exec(orEmpty(() => readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8')))?.[1] ?? 0)

const namespaceOf = (pid) => orEmpty(() => readlinkSync(`/proc/${pid}/ns/pid`))

function treeOf(root) {
  const all = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .map(statOf)
  const tree = all.filter(({ pid }) => pid === root)
  for (const { pid } of tree) tree.push(...all.filter(({ parent }) => parent === pid))
  return tree
}

/**
 * Watches a child of this process, and a server. The function that it returns ends that, once the child has exited.
 * A sandbox's processes are reaped by no ancestor, so their CPU time is that of the last sample.
 */
export function watch(child, server) {
  const [reapedBefore, serverBefore] = [statOf(process.pid).reapedMs, server && statOf(server).ownMs]
  const peak = { bytes: 0, sandboxBytes: 0, sandboxMs: 0, serverBytes: 0 }
  const timer = setInterval(() => {
    const tree = treeOf(child).map((each) => ({ ...each, bytes: bytesOf(each.pid) }))
    const sandboxed = tree.filter(({ pid }) => ![namespaceOf('self'), ''].includes(namespaceOf(pid)))
    const now = {
      bytes: sum(tree.map(({ bytes }) => bytes)),
      sandboxBytes: sum(sandboxed.map(({ bytes }) => bytes)),
      sandboxMs: sum(sandboxed.map(({ ownMs, reapedMs }) => ownMs + reapedMs)),
      serverBytes: server ? bytesOf(server) : 0,
    }
    for (const name of Object.keys(peak)) peak[name] = Math.max(peak[name], now[name])
  }, SAMPLE_MS)
  return () => {
    clearInterval(timer)
    return {
      ...peak,
      cpuMs: statOf(process.pid).reapedMs - reapedBefore + peak.sandboxMs,
      serverMs: server ? statOf(server).ownMs - serverBefore : 0,
    }
  }
}
