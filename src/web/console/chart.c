/* Positions across are percentages, so the chart fills any width while its text keeps its size. */
#include "chart.h"

#include "alertd/ops/ops.h"
#include "alertd/store/ledger_totals.h"
#include "widgets.h"

#define MOST_STEPS 100
#define TIME_LABELS 4
/* In pixels. */
#define TOP 8
#define BASE 160
#define HEIGHT 182

struct chart {
    struct page *page;
    millis step;
    unsigned steps;
    wall_time bounds[MOST_STEPS + 1];
    struct counts counts[MOST_STEPS];
    int64_t scale; /* the count at the top */
};

static int64_t count_failed(const struct counts *counts)
{
    return counts->failed + counts->undelivered;
}

/* Steps start on the hour, or at local midnight, and a day is the calendar's. The first and the
 * last are cut to the period, so that the sums agree with the report's. */
static void divide(struct chart *chart, wall_time since, wall_time until)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    millis unit = until - since <= 3 * DAY + HOUR ? HOUR : DAY;
    /* Two steps are spare: one for the cut, and one for days of 23 hours. */
    millis units = 1 + MAX(until - since, 0) / ((MOST_STEPS - 2) * unit);
    chart->step = units * unit;
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(MAX(since, 0) / SECOND);
    wall_time first = since - (since + g_date_time_get_utc_offset(start) / 1000) % unit;
    chart->bounds[0] = since;
    do {
        wall_time end = first + ++chart->steps * chart->step;
        /* The middle of a day keeps its date when the clocks change. */
        if (unit == DAY)
            end = calendar_day(zone, end - DAY / 2).ends_at;
        chart->bounds[chart->steps] = MAX(MIN(end, until), since);
    } while (chart->bounds[chart->steps] < until && chart->steps < MOST_STEPS);
}

/* An even number with few digits that is no less than any bar. */
static int64_t choose_scale(const struct chart *chart)
{
    int64_t most = 1;
    for (const struct counts *each = chart->counts; each < chart->counts + chart->steps; each++)
        most = MAX(most, MAX(each->sent, count_failed(each)));
    int64_t unit = 2;
    while (most > 5 * unit)
        unit *= 10;
    return (most + unit - 1) / unit * unit;
}

static void draw_bar(const struct chart *chart, const char *series, double left, double width,
                     int64_t count)
{
    int64_t height = MAX(count * (BASE - TOP) / chart->scale, 2);
    if (count > 0)
        html(chart->page->out,
             "<rect class='%s' x='%.2f%%' width='%.2f%%' y='%d' height='%d' rx='1.5'/>", series,
             left, width, (int)(BASE - height), (int)height);
}

static void draw_step(const struct chart *chart, unsigned i)
{
    struct page *page = chart->page;
    const struct counts *counts = &chart->counts[i];
    double width = 100.0 / chart->steps;
    double left = i * width;
    html(page->out,
         "<g><title>%s\n%s</title><rect class='step' x='%.2f%%' width='%.2f%%' y='%d' "
         "height='%d'/>",
         page_time(page, chart->bounds[i]),
         say(page, "{1} sent, {2} delivered, {3} failed", page_number(page, counts->sent),
             page_number(page, counts->delivered), page_number(page, count_failed(counts))),
         left, width, TOP, BASE - TOP);
    draw_bar(chart, "sent", left + 0.12 * width, 0.52 * width, counts->sent);
    draw_bar(chart, "delivered", left + 0.12 * width, 0.52 * width, counts->delivered);
    draw_bar(chart, "failed", left + 0.67 * width, 0.21 * width, count_failed(counts));
    html(page->out, "</g>");
}

static void draw_axes(const struct chart *chart)
{
    struct page *page = chart->page;
    for (int half = 0; half <= 2; half++) {
        int y = BASE - half * (BASE - TOP) / 2;
        html(page->out, "<line x2='100%%' y1='%d.5' y2='%d.5'/>", y, y);
        html(page->out, "<text x='-8' y='%d' text-anchor='end'>%s</text>", y + 4,
             page_number(page, chart->scale * half / 2));
    }
    unsigned stride = MAX((chart->steps + TIME_LABELS / 2) / TIME_LABELS, 1);
    /* The first step starts at an odd time, and a label too far right would not fit on a phone. */
    for (unsigned i = chart->steps > 1; i * 6 <= chart->steps * 5; i += stride) {
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(chart->bounds[i] / SECOND);
        g_autofree char *label =
            time ? g_date_time_format(time, chart->step < DAY ? "%R %Z" : "%m-%d") : NULL;
        html(page->out, "<text x='%.2f%%' y='%d'>%s</text>", 100.0 * i / chart->steps, HEIGHT - 4,
             label ? label : "");
    }
}

static void show_sum(struct page *page, const char *series, const char *label, int64_t count,
                     const char *status)
{
    html(page->out, "<div><dt class='%s'>%s</dt><dd>", series, label);
    show_link(page, count ? ended_link(page, status) : NULL, page_number(page, count));
    html(page->out, "</dd></div>");
}

static void draw(struct chart *chart, const struct counts *sum)
{
    struct page *page = chart->page;
    html(page->out, "<dl class='figures'>");
    show_sum(page, "sent", say(page, "Sent"), sum->sent, "sent");
    show_sum(page, "delivered", say(page, "Delivered"), sum->delivered, "delivered");
    show_sum(page, "failed", say(page, "Undelivered"), sum->undelivered, "undelivered");
    show_sum(page, "failed", say(page, "Failed or expired"), sum->failed, "unsent");
    html(page->out,
         "</dl><div class='part'><svg class='chart' height='%d' role='img' "
         "aria-label='%s'>",
         HEIGHT, say(page, "Sent, delivered and failed messages over time"));
    chart->scale = choose_scale(chart);
    draw_axes(chart);
    for (unsigned i = 0; i < chart->steps; i++)
        draw_step(chart, i);
    html(page->out, "</svg></div>");
}

bool show_activity(struct page *page, wall_time since, wall_time until, bool has_gap,
                   GError **error)
{
    struct chart chart = {.page = page};
    divide(&chart, since, until);
    if (!ledger_activity(page->exchange->ops->ledger, chart.bounds, chart.counts, chart.steps,
                         error))
        return false;
    struct counts sum = {0};
    for (const struct counts *each = chart.counts; each < chart.counts + chart.steps; each++) {
        sum.sent += each->sent;
        sum.delivered += each->delivered;
        sum.undelivered += each->undelivered;
        sum.failed += each->failed;
    }
    if (sum.sent + sum.failed > 0)
        draw(&chart, &sum);
    else if (has_gap)
        show_empty(page, say(page, "Nothing is on record for this period"),
                   say(page, "Older deliveries have been pruned."));
    else
        show_empty(page, say(page, "Nothing was sent in this period"),
                   say(page, "If you expected alerts, open a rule to see what would go out, or "
                             "find an account to see why it got none."));
    return true;
}
