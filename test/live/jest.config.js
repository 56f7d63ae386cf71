import { withBuildAndServer } from '../../jest.config.js'

export default {
  ...withBuildAndServer,
  rootDir: '../..',
  testMatch: ['<rootDir>/test/live/**/*.test.ts'],
  testPathIgnorePatterns: [],
  globalSetup: '<rootDir>/test/live/global-setup.js',
  globalTeardown: '<rootDir>/test/live/global-teardown.js',
  // A model on a CPU is slow, and serves one request at a time.
  maxWorkers: 1,
  testTimeout: 30 * 60_000,
}
