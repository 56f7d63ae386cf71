import * as agent from './agent/index.js'
import * as checks from './checks/index.js'
import * as executor from './executor/index.js'
import * as isolated from './isolated/index.js'
import * as project from './project/index.js'
import * as run from './run/index.js'

/** All activities but those of research, which are slow to load. */
export const activities = { ...run, ...agent, ...executor, ...checks, ...isolated, ...project }
