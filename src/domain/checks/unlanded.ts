/** What the user is told about changes to ignored files, which never land. */
import { oneLine } from '../text.js'

/** Paths in a working copy. */
export interface Unlanded {
  /** Installed or changed packages, such as `node_modules/left-pad`. */
  packages: string[]
  files: string[]
}

const MAX_NAMED = 8
const BUILD_OUTPUT =
  /(^|\/)(dist|out|target|coverage|htmlcov|\.coverage[^/]*|\.(next|nuxt|turbo|eslintcache|hypothesis|nyc_output)|[^/]+\.(egg-info|tsbuildinfo|pyc|o))$/

const isBuildOutput = (path: string): boolean => BUILD_OUTPUT.test(path)

function listOf(names: string[]): string {
  const unique = [...new Set(names)]
  const more = unique.length > MAX_NAMED ? ` and ${unique.length - MAX_NAMED} more` : ''
  return oneLine(unique.slice(0, MAX_NAMED).join(', '), 300) + more
}

/** The names by which packages are installed. Launchers and an installer's own files have none. */
function packageNames(paths: string[]): string[] {
  const distributions = paths.flatMap((path) => /([^/]+?)-\d[^/]*\.dist-info$/.exec(path)?.[1] ?? [])
  const others = paths
    .filter((path) => !/\/\.?bin\/[^/]+$|\/\.[^/]+(\/[^/]+)?$|\/pyvenv\.cfg$/.test(path))
    .filter((path) => distributions.length === 0 || !path.includes('/site-packages/'))
    .map((path) => /(@[^/]+\/)?[^/]+$/.exec(path)?.[0] ?? path)
  return distributions.length + others.length > 0 ? [...distributions, ...others] : paths
}

/** Such as `install left-pad, and copy src/gen from FOLDER`. */
export function whatToSupply(overlays: (Unlanded & { folder: string })[]): string {
  const packages = overlays.flatMap((each) => packageNames(each.packages))
  const outputs = overlays.flatMap(({ files }) => files.filter(isBuildOutput))
  const copies = overlays.flatMap(({ files, folder }) => {
    const sources = files.filter((path) => !isBuildOutput(path))
    return sources.length > 0 ? `copy ${listOf(sources)} from ${folder}` : []
  })
  return [
    ...(packages.length > 0 ? [`install ${listOf(packages)}`] : []),
    ...(outputs.length > 0 ? [`rebuild ${listOf(outputs)}`] : []),
    ...copies.slice(-3),
  ].join(', and ')
}

const MANIFEST =
  /(^|\/)(package\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|[^/]+[.-]lock(\.\w+)?)$/

/** With no new package and no changed manifest, packages were edited by hand. No install would give those edits. */
export function withEditsAsFiles(
  unlanded: Unlanded,
  hasNewPackage: boolean,
  landedFiles: string[],
): Unlanded {
  const isInstall = hasNewPackage || landedFiles.some((path) => MANIFEST.test(path))
  return isInstall ? unlanded : { packages: [], files: [...unlanded.packages, ...unlanded.files] }
}

export function remarksOnUnlanded({ packages, files, folder }: Unlanded & { folder: string }): string[] {
  const sources = files.filter((path) => !isBuildOutput(path))
  return [
    packages.length > 0 && `Packages do not land: install ${listOf(packageNames(packages))} in your folder.`,
    sources.length > 0 &&
      `Changes to ignored files do not land: ${listOf(sources)}. They are kept in ${folder}.`,
  ].filter((remark) => remark !== false)
}
