export interface Subscriber {
  email: string;
  optedOut: boolean;
}

export interface Mailer {
  send(to: string, subject: string): Promise<void>;
}

export interface Outcome {
  sent: number;
  failed: string[];
}

const BATCH_SIZE = 20;

function chunk<T>(items: T[], size: number): T[][] {
  const chunks: T[][] = [];
  for (let start = 0; start < items.length; start += size) {
    chunks.push(items.slice(start, start + size));
  }
  return chunks;
}

/** Tells everyone who asked that a product is back. */
export async function announceRestock(mailer: Mailer, product: string, subscribers: Subscriber[]): Promise<Outcome> {
  const subject = `${product} is back in stock`;
  const recipients = subscribers.filter((subscriber) => !subscriber.optedOut);
  const outcome: Outcome = { sent: 0, failed: [] };

  const deliver = async (subscriber: Subscriber): Promise<void> => {
    try {
      await mailer.send(subscriber.email, subject);
      outcome.sent += 1;
    } catch {
      outcome.failed.push(subscriber.email);
    }
  };

  for (const batch of chunk(recipients, BATCH_SIZE)) {
    batch.forEach(deliver);
  }
  return outcome;
}
