/** Everything exported here is registered as an activity, under its exported name. */
export { catchUpCopy, closeCopy, openCopy } from './copy.js'
export { checkCopy, landCopy, stackCopy } from './queue.js'
