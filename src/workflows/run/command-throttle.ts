import { sleep, workflowInfo } from '@temporalio/workflow'
import { bytesOf, MAX_PAYLOAD_BYTES } from '../../domain/run/sizes.js'

/** All the commands of a workflow task go to the server in one message, of at most 4 MB. */
const MAX_BYTES_PER_TASK = 1_500_000
const OVERHEAD_BYTES_PER_COMMAND = 1000

/** Spreads many large steps and children over several workflow tasks. */
export class CommandThrottle {
  private task = 0
  private bytes = 0
  private nextTask?: Promise<void>

  async admit(input: unknown): Promise<void> {
    const bytes = OVERHEAD_BYTES_PER_COMMAND + Math.min(bytesOf(input), MAX_PAYLOAD_BYTES)
    while (this.sent + bytes > MAX_BYTES_PER_TASK)
      await (this.nextTask ??= sleep(1).finally(() => (this.nextTask = undefined)))
    this.bytes = this.sent + bytes
    this.task = workflowInfo().historyLength
  }

  private get sent(): number {
    return this.task === workflowInfo().historyLength ? this.bytes : 0
  }
}
