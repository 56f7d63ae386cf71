// Loaded into a command under test, which then dies by SIGKILL at KILL_AT: a fault point's name, which passage,
// and any words that its subject must have.
import { subscribe } from 'node:diagnostics_channel'

const [point, nth = 1, words = ''] = process.env.KILL_AT.split(' ')
let seen = 0
subscribe('waggle:fault-point', ({ name, subject }) => {
  if (name === point && subject.includes(words) && ++seen === Number(nth))
    process.kill(process.pid, 'SIGKILL')
})
