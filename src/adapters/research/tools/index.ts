import { calculateTool } from './calculate.js'
import { findTool } from './find.js'
import { openTool } from './open.js'
import { queryTool } from './query.js'
import { readAroundTool } from './read-around.js'
import { recordTool } from './record.js'
import { searchWebTool } from './search-web.js'
import { searchTool } from './search.js'
import { tablesTool } from './tables.js'

/** A research task has these tools and no others, in the order in which its model is shown them. */
export const researchTools = [
  recordTool,
  searchTool,
  searchWebTool,
  readAroundTool,
  openTool,
  findTool,
  tablesTool,
  queryTool,
  calculateTool,
]
