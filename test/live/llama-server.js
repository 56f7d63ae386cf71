import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createReadStream } from 'node:fs'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { freePorts } from '../support/ports.js'

const SMOLLM2_TEMPLATE = fileURLToPath(new URL('smollm2.jinja', import.meta.url))
const START_SECONDS = 120

/** Serves a GGUF file on loopback until `stop` is called or this process ends. */
export async function startLlamaServer(gguf) {
  const [port] = await freePorts(1)
  const origin = `http://127.0.0.1:${port}`
  const options = {
    '--model': gguf,
    '--host': '127.0.0.1',
    '--port': port,
    '--ctx-size': 8192,
    '--parallel': 1,
    '--temp': 0,
    // A small model can repeat itself until the context is full.
    '--n-predict': 512,
    ...((await isSmolLM2(gguf)) && { '--chat-template-file': SMOLLM2_TEMPLATE }),
  }
  const server = spawn('llama-server', ['--jinja', ...Object.entries(options).flat().map(String)], {
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  await once(server, 'spawn').catch((cause) => {
    throw new Error('llama-server is not on the PATH. Install llama.cpp, as CONTRIBUTING.md shows.', {
      cause,
    })
  })
  const stop = () => server.kill('SIGKILL')
  process.once('exit', stop)
  let log = ''
  server.stderr.on('data', (chunk) => (log = (log + chunk).slice(-2000)))

  const deadline = Date.now() + START_SECONDS * 1000
  while (!(await fetch(`${origin}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode || Date.now() > deadline) {
      stop()
      throw new Error(`llama-server could not serve ${gguf}:\n${log}`)
    }
    await sleep(200)
  }
  return { stop, env: { WAGGLE_MODEL: 'openai-compatible:live', WAGGLE_BASE_URL: `${origin}/v1` } }
}

/** A GGUF file names its model in its first bytes. */
async function isSmolLM2(gguf) {
  const header = await text(createReadStream(gguf, { end: 1023 })).catch((cause) => {
    throw new Error(`Cannot read ${gguf}. Set WAGGLE_LIVE_GGUF to a GGUF file.`, { cause })
  })
  return /smollm2/i.test(header)
}
