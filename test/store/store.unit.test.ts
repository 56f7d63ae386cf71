// The store in a folder, and the choice of a store. test/cluster/store.test.ts has S3.
import { openStore } from '../../src/adapters/store/store.js'
import { behavesAsAStore } from './contract.js'

const blobsOf = (env: object) => openStore({ WAGGLE_HOME: process.env.WAGGLE_HOME, ...env }).blobs

describe('a folder', () => behavesAsAStore(blobsOf({})))

const KEYS = { AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'secret' }

test.each([
  [{ WAGGLE_STORE: 'gs://bucket' }, 'Give s3://bucket/prefix'],
  [{ WAGGLE_STORE: 's3://', ...KEYS }, 'names no bucket'],
  [{ WAGGLE_STORE: 's3://bucket/../other', ...KEYS }, 'names no bucket'],
  [{ WAGGLE_STORE: 's3://bucket' }, 'Set AWS_ACCESS_KEY_ID'],
  [{ WAGGLE_STORE: 's3://bucket', ...KEYS, AWS_ENDPOINT_URL: '127.0.0.1:1' }, 'https://host:port'],
])('%o is refused before any request', (env, message) => {
  expect(() => blobsOf(env)).toThrow(message)
})
