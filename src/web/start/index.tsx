export const Start = ({ kind }: { kind?: string }) => <h1>New run {kind}</h1>
