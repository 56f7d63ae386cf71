// A real S3 server on loopback.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { AwsClient } from 'aws4fetch'
import { freePorts } from '../support/ports.js'

const KEY = { accessKeyId: 'made-up-access-key', secretAccessKey: 'made-up-secret-of-the-store' }

export async function startSeaweedFs(triesLeft = 3) {
  const dir = mkdtempSync(join(tmpdir(), 'waggle-s3-'))
  const credentials = [{ accessKey: KEY.accessKeyId, secretKey: KEY.secretAccessKey }]
  const identities = [{ name: 'waggle', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }]
  writeFileSync(join(dir, 's3.json'), JSON.stringify({ identities }))
  const ports = await freePorts(8)
  const flags = [
    ...['s3', 'master', 'volume', 'filer'].flatMap((part, index) => [
      `-${part}.port=${ports[2 * index]}`,
      `-${part}.port.grpc=${ports[2 * index + 1]}`,
    ]),
    ...['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', '-s3.port.iceberg=0'],
    ...['-master.peers=none', '-master.volumeSizeLimitMB=64', '-volume.max=32', '-volume.minFreeSpace=0'],
    ...[`-filer.localSocket=${dir}/filer`, `-s3.localSocket=${dir}/s3`],
  ]
  const log = openSync(join(dir, 'log'), 'w')
  const weed = spawn('weed', ['server', `-dir=${dir}`, '-s3', '-s3.config=s3.json', ...flags], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, TMPDIR: dir },
    stdio: ['ignore', log, log],
  })
  const exited = once(weed, 'exit')
  const stop = async () => {
    weed.kill('SIGKILL')
    await exited
    rmSync(dir, { recursive: true, force: true })
  }

  const endpoint = `http://127.0.0.1:${ports[0]}`
  const client = new AwsClient({ ...KEY, service: 's3', region: 'us-east-1', retries: 0 })
  const put = (path: string, body?: string) =>
    client.fetch(endpoint + path, { method: 'PUT', body }).then(
      ({ ok }) => ok,
      () => false,
    )
  const deadline = Date.now() + 80_000
  for (const [path, body] of [['/team'], ['/team/ready', 'yes']]) {
    while (!(await put(path, body))) {
      if (Date.now() > deadline || weed.exitCode !== null) {
        const said = readFileSync(join(dir, 'log'), 'utf8')
        await stop()
        // Any outgoing connection can take a port between its choice and its use.
        if (triesLeft > 1 && said.includes('address already in use')) return startSeaweedFs(triesLeft - 1)
        throw new Error(`SeaweedFS did not start:\n${said.slice(-2000)}`)
      }
      await sleep(100)
    }
  }
  const env = {
    WAGGLE_STORE: 's3://team/waggle',
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: KEY.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEY.secretAccessKey,
    AWS_SESSION_TOKEN: '',
  }
  return { env, port: ports[0], stop }
}
