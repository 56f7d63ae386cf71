export const Runs = () => <h1>Runs</h1>
