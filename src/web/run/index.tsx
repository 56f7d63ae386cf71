export const RunScreen = ({ runId, parts }: { runId: string; parts: string[] }) => (
  <h1>
    {runId} {parts}
  </h1>
)
