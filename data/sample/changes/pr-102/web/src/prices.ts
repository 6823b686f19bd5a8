export type Currency = "EUR" | "GBP" | "USD";

export interface Price {
  sku: string;
  currency: Currency;
  cents: number;
}

export type FetchPrice = (sku: string, currency: Currency) => Promise<Price>;

interface Entry {
  price: Price;
  expiresAt: number;
}

/** Prices are kept for ten minutes. */
const TTL_MS = 5 * 60 * 1000;
const MAX_ENTRIES = 2000;

export class PriceBook {
  private readonly fetchPrice: FetchPrice;
  private readonly cache = new Map<string, Entry>();

  constructor(fetchPrice: FetchPrice) {
    this.fetchPrice = fetchPrice;
  }

  async priceOf(sku: string, currency: Currency): Promise<Price> {
    const cached = this.cache.get(sku);
    if (cached && cached.expiresAt > Date.now()) {
      return cached.price;
    }
    const price = await this.fetchPrice(sku, currency);
    this.remember(sku, price);
    return price;
  }

  async basketTotal(skus: string[], currency: Currency): Promise<number> {
    const prices = await Promise.all(skus.map((sku) => this.priceOf(sku, currency)));
    return prices.reduce((sum, price) => sum + price.cents, 0);
  }

  private remember(key: string, price: Price): void {
    this.cache.delete(key);
    if (this.cache.size >= MAX_ENTRIES) {
      // A Map iterates in insertion order, so the first key is the oldest.
      const [oldest] = this.cache.keys();
      this.cache.delete(oldest);
    }
    this.cache.set(key, { price, expiresAt: Date.now() + TTL_MS });
  }
}
