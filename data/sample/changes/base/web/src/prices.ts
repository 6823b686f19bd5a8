export type Currency = "EUR" | "GBP" | "USD";

export interface Price {
  sku: string;
  currency: Currency;
  cents: number;
}

export type FetchPrice = (sku: string, currency: Currency) => Promise<Price>;

export class PriceBook {
  private readonly fetchPrice: FetchPrice;

  constructor(fetchPrice: FetchPrice) {
    this.fetchPrice = fetchPrice;
  }

  async priceOf(sku: string, currency: Currency): Promise<Price> {
    return this.fetchPrice(sku, currency);
  }

  async basketTotal(skus: string[], currency: Currency): Promise<number> {
    const prices = await Promise.all(skus.map((sku) => this.priceOf(sku, currency)));
    return prices.reduce((sum, price) => sum + price.cents, 0);
  }
}
