// A test file's name and folder give its tier:
//   unit         *.unit.test.ts. Imports src/, and needs no build and no Temporal server.
//   system       *.system.test.ts, and test/{chaos,cluster,faults,growth}. Kills, machine faults, Postgres, S3,
//                Temporal's size limits, and scenarios of many processes.
//   integration  Any other *.test.ts. Runs the build against a real Temporal server.
import { availableParallelism } from 'node:os'
import vm from 'node:vm'

// Jest needs this flag for ES modules. Where it was started without, as by `npx jest`, its workers get it.
const lacksFlag = !vm.SourceTextModule
if (lacksFlag) process.execArgv.push('--experimental-vm-modules', '--disable-warning=ExperimentalWarning')

const UNIT = ['**/*.unit.test.ts']
const SYSTEM = ['**/*.system.test.ts', '**/test/{chaos,cluster,faults,growth}/*.test.ts']
const not = (globs) => globs.map((glob) => `!${glob}`)

const common = {
  roots: ['<rootDir>/src', '<rootDir>/test'],
  testPathIgnorePatterns: ['<rootDir>/test/live/', '<rootDir>/test/fixtures/'],
  modulePathIgnorePatterns: ['<rootDir>/dist/', '<rootDir>/test/fixtures/'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  testEnvironmentOptions: { globalsCleanup: 'off' },
}

export const withBuildAndServer = {
  ...common,
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
}

export default {
  projects: [
    {
      ...common,
      displayName: 'unit',
      testMatch: UNIT,
      setupFilesAfterEnv: ['<rootDir>/test/support/unit-setup.ts'],
      // Nothing builds before a unit test, so dist/ may be stale. `builtFile` throws, and no import resolves there.
      moduleNameMapper: {
        '^(\\.\\./)+dist/': '<rootDir>/test/support/unit-dist.js',
        '/fs/paths\\.js$': '<rootDir>/test/support/unit-paths.ts',
        ...common.moduleNameMapper,
      },
    },
    {
      ...withBuildAndServer,
      displayName: 'integration',
      testMatch: ['<rootDir>/test/**/*.test.ts', ...not(UNIT), ...not(SYSTEM)],
    },
    { ...withBuildAndServer, displayName: 'system', testMatch: [...SYSTEM, ...not(UNIT)] },
  ],
  // One more than the cores, since many tests wait for a server or a timeout.
  maxWorkers: Math.min(availableParallelism() + 1, 8),
  // With a memory limit, jest runs even a single file in a worker.
  ...(lacksFlag && { workerIdleMemoryLimit: '4GB' }),
  testTimeout: 240_000,
}
