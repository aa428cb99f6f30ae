// The five-field message of object-channel, which go/object_channel.go mirrors.

/** @typedef {{ id: number, customer: string, price: number, quantity: number, paid: boolean }} Order */

const CUSTOMERS = ["Amara", "Bo", "Catherine", "Dmitri"];

/**
 * @param {number} id
 * @returns {Order}
 */
export function orderOf(id) {
  return { id, customer: CUSTOMERS[id % 4], price: (id % 100) + 0.5, quantity: id % 10, paid: id % 2 === 0 };
}

/**
 * Reads every field.
 *
 * @param {Order} order
 */
export function checksumOf({ id, customer, price, quantity, paid }) {
  return id + customer.length + 2 * price + quantity + (paid ? 1 : 0);
}
