import { covers, readHost } from '../../src/domain/network/hosts.js'
import { settingsSchema, withChanges } from '../../src/domain/run/settings.js'

test.each([
  [' Registry.Example.COM. ', 'registry.example.com'],
  ['https://user:secret@example.com/a/b?c#d', 'example.com'],
  ['example.com/simple/', 'example.com'],
  ['http://example.com:8080/', 'example.com:8080'],
  ['example.com:443', 'example.com:443'],
  ['*.Example.com', '*.example.com'],
  ['.example.com:8443', '*.example.com:8443'],
  ['bücher.example', 'xn--bcher-kva.example'],
  ['LOCALHOST:5432', 'localhost:5432'],
  ['http://localhost/', 'localhost:80'],
  ['postgres://me@localhost:5432/app', 'localhost:5432'],
  ['0x7f.1:80', '127.0.0.1:80'],
  ['[0:0::1]:80', '[::1]:80'],
  ['2001:DB8::1', '[2001:db8::1]'],
  ['mirror', 'mirror'],
])('reads %j as %s', (typed, entry) => {
  expect(readHost(typed)).toEqual({ entry })
  expect(readHost(entry)).toEqual({ entry })
})

test.each([
  ['', /not a host/],
  ['two words', /not a host/],
  ['a.com,b.com', /not a host/],
  ['exa*mple.com', /not a host/],
  ['example.com:http', /not a host/],
  ['example.com:', /not a host/],
  ['$(reboot)', /not a host/],
  ['*.10.0.0.1', /not a host/],
  ['example.com:70000', /from 1 to 65535/],
  ['*', /--allow-network/],
  ['*.com', /top-level domain/],
  ['10.0.0.0/8', /Name each address/],
  ['3000', /localhost:3000/],
  ['localhost', /localhost:5432/],
  ['127.0.0.1', /every port/],
])('refuses %j, with the fix', (typed, problem) => {
  expect(readHost(typed)).toEqual({ problem: expect.stringMatching(problem) })
})

test.each([
  ['example.com', 'example.com', 8080, true],
  ['example.com', 'www.example.com', 443, false],
  ['example.com:8080', 'example.com', 443, false],
  ['*.example.com', 'a.b.example.com', 443, true],
  ['*.example.com', 'example.com', 443, false],
  ['*.example.com', 'badexample.com', 443, false],
])('whether %s covers %s:%d is %s', (entry, host, port, expected) => {
  expect(covers(entry, { host, port })).toBe(expected)
})

test('settings hold hosts in one form, and a change adds to them', () => {
  const settings = settingsSchema.parse({ allowHosts: ['HTTPS://A.example/'], maxTurns: 1 })
  expect(withChanges(settings, { allowHosts: ['b.example', 'a.example'], maxTurns: 2 })).toEqual({
    allowHosts: ['a.example', 'b.example'],
    maxTurns: 2,
  })
  expect(() => settingsSchema.parse({ allowHosts: ['*'] })).toThrow(/--allow-network/)
})
