/** Config files, and the short texts of flags and requests. */
import assert from 'node:assert/strict'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { readConfigFile } from '../../../src/adapters/config/file.js'
import { readEntries } from '../../../src/adapters/mcp/file.js'
import { fromPosixRegex } from '../../../src/adapters/shell/virtual/posix-regex.js'
import { decodeCursor, encodeCursor } from '../../../src/client/events/cursor.js'
import { readHost } from '../../../src/domain/network/hosts.js'
import { readsAlike, type Target } from '../target.js'

async function fromFile<Value>(text: string, read: (file: string) => Promise<Value>): Promise<Value> {
  const folder = await mkdtemp(join(tmpdir(), 'waggle-fuzz-'))
  try {
    await writeFile(join(folder, 'a.json'), text)
    return await read(join(folder, 'a.json'))
  } finally {
    await rm(folder, { recursive: true })
  }
}

const settingsIn = async (text: string) => (await fromFile(text, readConfigFile)).settings

export const SETTING_TARGETS: Target[] = [
  {
    name: 'config',
    samples: [
      '{"model": "openai:gpt-5", "max-cost": 2.5, "check": ["make"], "allowHosts": ["a.example"]}',
      '// a\n{\n"effort": "High", /* b */\n}',
    ],
    tokens: ['//', '/*', '"a":1,', '"maxTurns":'],
    maxChars: 100_000,
    async run(text) {
      await settingsIn(text)
      await readsAlike(text, settingsIn)
    },
  },
  {
    name: 'mcp-config',
    samples: [
      '{"mcpServers": {"a": {"command": "node", "args": ["a.js"], "env": {"A": "${B}"}}, "b": {"url": "https://b.example/mcp"}}}',
    ],
    tokens: ['//', '/*', '"a":1,', '${'],
    run: (text) => fromFile(text, readEntries),
  },
  {
    name: 'cursor',
    samples: ['0000000a.0000000b.12.0_0000000c.0000000c.3.1'],
    tokens: ['_', '0000000a.', '_0000000d.0000000d.1.1'],
    run(text) {
      const positions = decodeCursor(text, 'run', '0000000a')
      assert.deepEqual(decodeCursor(encodeCursor(positions), 'run', '0000000a'), positions)
    },
  },
  {
    name: 'host',
    samples: ['*.Example.com:8080', 'https://user@bücher.example./a?b', '[::1]:5432'],
    tokens: ['*.', '://', '@', '::', '0x7f', 'a.', 'localhost'],
    maxChars: 100_000,
    run(text) {
      const host = readHost(text)
      if ('entry' in host) assert.deepEqual(readHost(host.entry), host)
    },
  },
  {
    name: 'grep-pattern',
    samples: ['^a\\(b\\|[^]c[:digit:]]\\)\\{2\\}x*$'],
    tokens: ['[:a:]', '[^', '\\(', '\\|', '[['],
    maxChars: 100_000,
    run: (text) => [fromPosixRegex(text, true), fromPosixRegex(text, false)],
  },
]
