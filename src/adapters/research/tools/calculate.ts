import { z } from 'zod'
import { defineResearchTool, failure, success, summaryOf } from './tool.js'

export const calculateTool = defineResearchTool({
  name: '__calculate__',
  description:
    'Compute arithmetic with + - * / and brackets. To claim the result, give the same arithmetic as the calculation of a finding.',
  parameters: z.object({ expression: z.string() }),
  summarize: summaryOf('calculate', 'expression'),
  async run({ expression }) {
    const { calculate } = await import('../../../domain/research/claims/arithmetic.js')
    const calculation = calculate(expression)
    return typeof calculation === 'string' ? failure(calculation) : success(calculation.working)
  },
})
