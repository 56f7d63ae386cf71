import { proxyActivities } from '@temporalio/workflow'

const { request } = proxyActivities({ startToCloseTimeout: '1 minute' })

export const oneRequest = () => request()
