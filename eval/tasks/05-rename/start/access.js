import * as users from './users.js'

export const isAdmin = (id) => users.getUsr(id)?.admin === true
