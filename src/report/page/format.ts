export type Format = (value: number) => string;

const LOCALE = "en-US";
const shortNumbers = new Intl.NumberFormat(LOCALE, {
  notation: "compact",
  maximumSignificantDigits: 3,
});

export const whole: Format = (value) => Math.round(value).toLocaleString(LOCALE);
export const short: Format = (value) => shortNumbers.format(value);

export function percent(value: number | null | undefined): string {
  return typeof value === "number" ? `${value.toFixed(1).replace("-", "−")}%` : "–";
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${whole(count)} ${count === 1 ? noun : plural}`;
}

export function savedPercent(without: number, withCtxfold: number): number {
  return without > 0 ? (100 * (without - withCtxfold)) / without : 0;
}

/** Shows a bill in dollars, with three digits at least. */
export function dollarsAt(perMillion: number): Format {
  return (tokens) => {
    const dollars = (tokens * perMillion) / 1e6;
    const small = dollars !== 0 && Math.abs(dollars) < 0.1;
    const digits = small ? { maximumSignificantDigits: 2 } : {};
    return dollars.toLocaleString(LOCALE, { style: "currency", currency: "USD", ...digits });
  };
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
