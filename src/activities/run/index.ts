/** Everything exported here is registered as an activity, under its exported name. */
export { offerHost, surveyHosts } from './hosts.js'
export { openRun } from './open.js'
