import { getUsr } from './users.js'

export const greet = (id) => `Hello, ${getUsr(id)?.name ?? 'stranger'}`
