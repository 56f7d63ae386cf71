export const Inbox = () => <h1>Inbox</h1>
export const InboxCount = () => null
