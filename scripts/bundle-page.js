// Bundles the page with its libraries, so that a browser fetches nothing from elsewhere.
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: ['src/web/main.tsx', 'src/web/index.html', 'src/web/icon.svg'],
  outdir: 'dist/web',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  format: 'esm',
  target: ['chrome111', 'firefox121', 'safari16.5'],
  minify: true,
  logLevel: 'warning',
})
