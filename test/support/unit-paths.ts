// Replaces src/adapters/fs/paths.ts in unit tests, where dist/ may be stale or absent.
export * from '../../src/adapters/fs/paths.ts'

export function builtFile(path: string): never {
  throw new Error(`A unit test cannot use dist/${path}. Remove ".unit" from the test file's name.`)
}
