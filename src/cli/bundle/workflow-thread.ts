import { loadBundle } from './load.js'

// The thread is ended from outside, with no event, so its cache is saved at once.
loadBundle('workflow-thread', 'thread').save()
