import * as agent from './agent/index.js'
import * as checks from './checks/index.js'
import * as executor from './executor/index.js'
import * as isolated from './isolated/index.js'
import * as project from './project/index.js'
import * as research from './research/index.js'
import * as run from './run/index.js'

/** Each takes its input and a `Step`. Their names are in recorded histories, so they never change. */
export const activities = { ...run, ...agent, ...executor, ...checks, ...isolated, ...project, ...research }

type Implemented = typeof activities

/** The activities as a workflow calls them. */
export type Activities = {
  [Name in keyof Implemented]: (input: Parameters<Implemented[Name]>[0]) => ReturnType<Implemented[Name]>
}
