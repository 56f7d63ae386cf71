// Bundles the page with its libraries, so that a browser fetches nothing from elsewhere.
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const { metafile } = await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: ['src/web/main.tsx', 'src/web/index.html', 'src/web/icon.svg'],
  outdir: 'dist/web',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  format: 'esm',
  target: ['chrome111', 'firefox121', 'safari16.5'],
  minify: true,
  metafile: true,
  logLevel: 'warning',
})

if (Object.keys(metafile.inputs).some((path) => path.includes('/zod/')))
  throw new Error(
    'The page imports a module with a zod schema, which doubles its size. Move what it needs out of that.',
  )
