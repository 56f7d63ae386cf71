/** The clouds' own ways to find credentials. Each source is kept, since it caches and renews its tokens. */
import type { AuthClient } from 'google-auth-library'
import { messageOf } from '../../domain/errors.js'
import { oneLine } from '../../domain/text.js'
import type { Env } from '../secrets.js'
import { setting, setupError } from './providers.js'

interface AwsCredentials {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
}

export const AWS_LOGIN =
  'Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile that is logged in with AWS_PROFILE'
export const GOOGLE_LOGIN =
  'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file'

const noCredentials = (cloud: string, fix: string) => (error: unknown) => {
  throw setupError(`There are no usable ${cloud} credentials (${oneLine(messageOf(error), 200)}). ${fix}.`)
}

const awsChains = new WeakMap<Env, () => Promise<AwsCredentials>>()

export async function awsCredentials(env: Env): Promise<AwsCredentials> {
  const accessKeyId = setting(env, 'AWS_ACCESS_KEY_ID')
  const secretAccessKey = setting(env, 'AWS_SECRET_ACCESS_KEY')
  const profile = setting(env, 'AWS_PROFILE')
  // The chain would look for these in process.env, and a Hive may have been given its own.
  if (accessKeyId && secretAccessKey && !profile)
    return { accessKeyId, secretAccessKey, sessionToken: setting(env, 'AWS_SESSION_TOKEN') }

  const { defaultProvider } = await import('@aws-sdk/credential-provider-node')
  const chain =
    awsChains.get(env) ??
    defaultProvider({
      profile,
      filepath: setting(env, 'AWS_SHARED_CREDENTIALS_FILE'),
      configFilepath: setting(env, 'AWS_CONFIG_FILE'),
      // So that a new login is seen by a worker that is already running.
      ignoreCache: true,
    })
  awsChains.set(env, chain)
  return chain().catch(noCredentials('AWS', AWS_LOGIN))
}

const googleClients = new WeakMap<Env, AuthClient>()

export async function googleClient(env: Env): Promise<AuthClient> {
  const { GoogleAuth } = await import('google-auth-library')
  const options = {
    keyFilename: setting(env, 'GOOGLE_APPLICATION_CREDENTIALS'),
    scopes: ['https://www.googleapis.com/auth/cloud-platform'],
  }
  try {
    const client = googleClients.get(env) ?? (await new GoogleAuth(options).getClient())
    await client.getAccessToken()
    googleClients.set(env, client)
    return client
  } catch (error) {
    // The next try reads the credentials again, after a new login.
    googleClients.delete(env)
    // No answer, or a fault of the token service, says nothing about the credentials.
    const { config, status = 500 } = error as { config?: object; status?: number }
    if (config && status >= 500) throw error
    return noCredentials('Google Cloud', GOOGLE_LOGIN)(error)
  }
}
