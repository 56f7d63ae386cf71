import { WaggleError } from '../../domain/errors.js'

/** A class of its own, so that a front end can offer to go on without a sandbox. */
export class NoSandbox extends WaggleError {
  constructor(message: string) {
    super(message, { code: 'setup' })
  }
}
