import { activities as common } from './common.js'
import * as research from './research/index.js'

/** Each takes its input and a `Step`. Their names are in recorded histories, so they never change. */
export const activities = { ...common, ...research }

type Implemented = typeof activities

/** The activities as a workflow calls them. */
export type Activities = {
  [Name in keyof Implemented]: (input: Parameters<Implemented[Name]>[0]) => ReturnType<Implemented[Name]>
}
