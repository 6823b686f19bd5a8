export interface Subscriber {
  email: string;
  optedOut: boolean;
}

export interface Mailer {
  send(to: string, subject: string): Promise<void>;
}

/** Tells everyone who asked that a product is back. */
export async function announceRestock(mailer: Mailer, product: string, subscribers: Subscriber[]): Promise<number> {
  const subject = `${product} is back in stock`;
  let sent = 0;
  for (const subscriber of subscribers) {
    if (subscriber.optedOut) continue;
    await mailer.send(subscriber.email, subject);
    sent += 1;
  }
  return sent;
}
