// Loaded into a command under test, which then dies by SIGKILL at KILL_AT: a fault point's name, and which passage.
import { subscribe } from 'node:diagnostics_channel'

const [point, nth = 1] = process.env.KILL_AT.split(' ')
let seen = 0
subscribe('waggle:fault-point', ({ name }) => {
  if (name === point && ++seen === Number(nth)) process.kill(process.pid, 'SIGKILL')
})
