import { redactor, withoutSecrets } from '../../src/adapters/secrets.js'

const SECRET = 'made-up-secret'

test.each([
  ...`AZURE_API_KEY AZURE_OPENAI_API_KEY AZURE_OPENAI_AD_TOKEN AWS_BEARER_TOKEN_BEDROCK AWS_SECRET_ACCESS_KEY
    AWS_SESSION_TOKEN GOOGLE_VERTEX_API_KEY OPENROUTER_API_KEY ANTHROPIC_AUTH_TOKEN`
    .split(/\s+/)
    .map((name) => [name, SECRET, SECRET]),
  ['AWS_SECRET_ACCESS_KEY', '/made/upBase64', '/made/upBase64'],
  ['ANTHROPIC_CUSTOM_HEADERS', `X-Team: red\r\nX-Gateway: ${SECRET}\r\n`, SECRET],
  ['WAGGLE_MODEL_HEADERS', `Authorization: Bearer ${SECRET}`, SECRET],
  ['WAGGLE_SEARCH_HEADERS', `X-Login: ann:${SECRET}`, `ann:${SECRET}`],
  ['WAGGLE_FETCH_HEADERS', `http://wiki.test:81 X-Gateway: ${SECRET}`, SECRET],
  ['HTTPS_PROXY', `http://ann:${SECRET}@proxy.test`, SECRET],
  ['HTTPS_PROXY', `http://ann:${SECRET}@proxy.test`, btoa(`ann:${SECRET}`)],
  ['https_proxy', `ann:${SECRET}@proxy.test:3128`, SECRET],
  ['HTTP_PROXY', `http://${SECRET}@proxy.test`, SECRET],
  ['HTTP_PROXY', 'http://ann:made@up%2Fsecret@proxy.test', 'made@up/secret'],
])('%s=%j is kept from commands, and %s is hidden', (name, value, secret) => {
  expect(withoutSecrets({ [name]: value })).toEqual({})
  expect(redactor({ [name]: value })(`Got ${secret}.`)).toBe(`Got [${name} hidden].`)
})

test('what is no secret stays', () => {
  const env = { HTTPS_PROXY: 'http://proxy.test:3128', CORS_HEADERS: 'X-Requested-With' }
  expect(withoutSecrets(env)).toEqual(env)
  const text = 'proxy.test:3128 X-Requested-With application/json /run/aws/token'
  const more = {
    WAGGLE_MODEL_HEADERS: 'Accept: application/json',
    AWS_WEB_IDENTITY_TOKEN_FILE: '/run/aws/token',
  }
  expect(redactor({ ...env, ...more })(text)).toBe(text)
})
