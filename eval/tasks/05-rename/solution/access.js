import * as users from './users.js'

export const isAdmin = (id) => users.findUser(id)?.admin === true
