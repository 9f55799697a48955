/* calendar.c: the time of the job, the names of days and months, and a month's last day. */
#include "expr/binder.h"
#include "expr/functions/interval.h"

enum { DAY_NAME, MONTH_NAME };

static void name_in_english(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        char *out = dt_call_room(call, i, DT_DATETIME_TEXT_MAX);
        const char *pattern = call->variant == DAY_NAME ? "%A" : "%B";
        if (out) dt_call_commit(call, i, dt_strftime(pattern, 2, dt_call_instant(call, 0, i), out));
    }
    call->evaluation->work += UINT64_C(20) * call->count;
}

static void last_day(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) {
        int64_t days = dt_timestamp_days(dt_call_instant(call, 0, i).micros);
        dt_civil_date date = dt_civil_from_days(days);
        call->result->ints[i] = days + dt_days_in_month(date.year, date.month) - date.day;
    }
}

const dt_function dt_calendar_functions[] = {
    {"dayname", DT_TEXT, {DT_ANY_STAMP}, DT_NEVER_FAILS, DAY_NAME, .kernel = name_in_english},
    {"monthname", DT_TEXT, {DT_ANY_STAMP}, DT_NEVER_FAILS, MONTH_NAME, .kernel = name_in_english},
    {"last_day", DT_DATE, {DT_ANY_STAMP}, DT_NEVER_FAILS, .kernel = last_day},
    {0},
};

const dt_expr *dt_bind_job_time(dt_binder *binder, dt_type type) {
    dt_context *context = binder->binding->context;
    if (!context) return dt_bind_fail(binder, "only a job has a time");
    context->has_told_time = true;
    int64_t time = type == DT_DATE ? dt_timestamp_days(context->time_us) : context->time_us;
    return dt_bind_constant(binder, (dt_value){type, .integer = time});
}

static const dt_expr *bind_now(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    (void)operands, (void)count;
    return dt_bind_job_time(binder,
                            dt_names_include("today,current_date", binder->syntax->name) ? DT_DATE : DT_TIMESTAMP);
}

const dt_form_rule dt_calendar_forms[] = {{"now,current_timestamp,today,current_date", 0, 0, bind_now}, {0}};
