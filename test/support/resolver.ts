import dns from 'node:dns'
import { isIP } from 'node:net'
import { jest } from '@jest/globals'

/** Stands for a public address. Tests reach it only through `startProxy`, which connects to loopback instead. */
export const PUBLIC = '203.0.114.7'

/** Replaces the resolver, until mocks are restored. Returns the names that are looked up. */
export function stubResolver(addressesOf: (host: string) => string[]): string[] {
  const asked: string[] = []
  jest.spyOn(dns, 'lookup').mockImplementation((host, ...rest) => {
    const done = rest.at(-1)
    // A server looks up the address that it is to listen on.
    if (isIP(host))
      return process.nextTick(
        done,
        null,
        rest[0].all ? [{ address: host, family: isIP(host) }] : host,
        isIP(host),
      )
    asked.push(host)
    const found = addressesOf(host).map((address) => ({ address, family: isIP(address) }))
    done(found.length > 0 ? null : Object.assign(new Error(host), { code: 'ENOTFOUND' }), found)
  })
  return asked
}
