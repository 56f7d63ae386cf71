import { readFileSync } from 'node:fs'
import type { Hono } from 'hono'
import { compress } from 'hono/compress'
import { getMimeType } from 'hono/utils/mime'

const FILES = { '/': 'index.html', '/main.js': 'main.js', '/main.css': 'main.css', '/icon.svg': 'icon.svg' }

/** The page holds no data, so it needs no token. It is read once, so that an upgrade cannot mix two versions. */
export function addPage(app: Hono): void {
  for (const [path, name] of Object.entries(FILES)) {
    const content = readFileSync(new URL(`../../web/${name}`, import.meta.url), 'utf8')
    app.get(path, compress(), (http) =>
      http.body(content, 200, { 'Content-Type': getMimeType(name) ?? 'text/plain' }),
    )
  }
}
