import { Client, Connection } from '@temporalio/client'

export const QUESTION = {
  question: 'Which language?',
  header: 'Language',
  options: ['French', { label: 'German', description: 'As in Berlin' }],
}
export const call = (name: string, input: object) => ({ calls: [{ name, input }] })

/** A plain Temporal client, as a user's program has. It is closed after the file's tests. */
export async function temporalClient() {
  const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS })
  afterAll(() => connection.close())
  return new Client({ connection })
}
