// How statuses and times are written.

export const STATUSES = {
  open: { icon: "○", title: "To review" },
  flagged: { icon: "⚑", title: "Flagged" },
  accepted: { icon: "✓", title: "Accepted" },
  rejected: { icon: "✕", title: "Rejected" },
  withheld: { icon: "⊘", title: "Withheld" },
};

/** A session time as the time in the recording, such as 12:03.4. */
export function minutes({ recording_ms: [first_ms] }, time_ms) {
  const tenths = Math.max(0, Math.round((time_ms - first_ms) / 100));
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** A session time as the seconds since the interaction began. */
export const seconds = ({ start_ms }, time_ms) =>
  (Math.round((time_ms - start_ms) / 10) / 100).toFixed(2);

/** The classes that give the annotators of an interaction a colour each. */
export const whose = (number) => `annotator annotator-${number % 3}`;
