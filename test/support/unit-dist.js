// Replaces any import from dist/ in unit tests, where the build may be stale or absent.
throw new Error(
  'A unit test cannot import from dist/. Import from src/, or remove ".unit" from its file name.',
)
