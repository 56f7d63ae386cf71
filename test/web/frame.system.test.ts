import { checkScreen, openPage, withChromium } from '../support/browser.js'
import { serving } from '../support/serve.js'

withChromium.describe('the frame of the page', () => {
  test('takes the token from the link, and keeps it out of the address and across a reload', async () => {
    const { server } = await serving()
    const page = await openPage(server)
    await page.reload()
    await page.getByRole('heading', { name: 'Inbox' }).waitFor()
    expect(page.url()).toBe(`${server.url}/#/`)
  })

  test('with no token asks for the link, and then shows the screen that was asked for', async () => {
    const { server } = await serving()
    const page = await openPage({ url: server.url }, '/runs')
    await checkScreen(page, 'sign-in')
    await page.getByLabel('Link or token').fill(`${server.url}/#token=${server.token}`)
    await page.keyboard.press('Enter')
    await page.getByRole('heading', { name: 'Runs' }).waitFor()
    expect(page.url()).toBe(`${server.url}/#/runs`)
  })
})
