/**
 * The type of failure that the `callTool` activity ends with when the tool's result is an error, so that the
 * Temporal UI marks the call. Its message is an excerpt of the result. The whole result is stored as usual.
 */
export const TOOL_FAILED = 'tool_failed'
