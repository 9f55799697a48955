/* value_column.c: from the traits of a column's values to its type, or to the doubt that keeps it text. */
#include "format/text/value.h"

static dt_reading in_style(dt_style style) { return (dt_reading){.style = style}; }
static dt_reading in_doubt(dt_doubt doubt) { return (dt_reading){.style = DT_STYLE_FIRST, .doubt = doubt}; }

/* In quotes, "1,2" is as likely to be a list, except between semicolons. */
dt_traits dt_traits_among(char delimiter, dt_field_syntax syntax, dt_traits traits) {
    if (delimiter == ';') return traits & (DT_HAS_POINT | DT_HAS_COMMA) ? DT_MARK_AMONG_SEMICOLONS : 0;
    if ((traits & (DT_HAS_POINT | DT_HAS_COMMA | DT_HAS_SURE_THOUSANDS)) == DT_HAS_POINT) return DT_POINT_AMONG_COMMAS;
    return (traits & DT_HAS_COMMA) && (delimiter == ',' || syntax == DT_SYNTAX_QUOTED_FOR_CAUSE) ? DT_MAY_BE_LIST : 0;
}

static bool may_be_lists(dt_traits traits) {
    return (traits & (DT_MAY_BE_LIST | DT_HAS_SURE_THOUSANDS)) == DT_MAY_BE_LIST && !dt_has_tag(traits, DT_TAG_UNIT);
}

static bool has_semicolons(dt_traits traits) { return traits & DT_MARK_AMONG_SEMICOLONS; }

char dt_proven_mark(dt_traits traits) {
    if ((traits & (DT_NOT_NUMBER | DT_HAS_POINT)) == (DT_NOT_COMMA_NUMBER | DT_HAS_POINT)) return '.';
    bool has_comma = (traits & (DT_NOT_NUMBER | DT_HAS_COMMA)) == (DT_NOT_POINT_NUMBER | DT_HAS_COMMA);
    return has_comma && !may_be_lists(traits) ? ',' : 0;
}

/* Of values that allow only one decimal mark. It can still be in doubt, if it does not go with the delimiter. */
static dt_reading check_mark(dt_traits traits, dt_type declared, dt_conventions file) {
    dt_reading reading = in_style(traits & DT_NOT_POINT_NUMBER ? DT_STYLE_SECOND : DT_STYLE_FIRST);
    if (file.is_given) return reading;
    if (reading.style == DT_STYLE_FIRST) {
        bool has_unsure_thousands = (traits & (DT_HAS_COMMA | DT_HAS_SURE_THOUSANDS)) == DT_HAS_COMMA;
        if (has_unsure_thousands && has_semicolons(traits)) reading.doubt = DT_DOUBT_COMMA;
    } else if ((traits & DT_POINT_AMONG_COMMAS) && has_semicolons(traits)) {
        reading.doubt = DT_DOUBT_POINT;
    } else if (may_be_lists(traits) && file.mark != ',') {
        reading.doubt = traits & DT_HAS_POINT ? DT_DOUBT_POINT : declared ? DT_DOUBT_NONE : DT_DOUBT_LIST;
    }
    return reading;
}

static dt_reading choose_mark(dt_traits traits, dt_type declared, dt_conventions file) {
    if (traits & DT_NOT_NUMBER) return check_mark(traits, declared, file);
    if (!(traits & (DT_HAS_POINT | DT_HAS_COMMA))) return in_style(DT_STYLE_EITHER);
    if (file.mark == ',') return in_style(DT_STYLE_SECOND);
    bool suggests_point = file.mark == '.' || (traits & DT_HAS_POINT_CURRENCY);
    if (traits & DT_HAS_COMMA) {
        bool are_thousands = (suggests_point && !has_semicolons(traits)) || declared == DT_INT64;
        return are_thousands ? in_style(DT_STYLE_FIRST) : in_doubt(DT_DOUBT_COMMA);
    }
    bool is_money = dt_has_tag(traits, DT_TAG_UNIT) && !(traits & DT_HAS_PERCENT);
    bool may_be_thousands = has_semicolons(traits) ? file.mark != '.' : is_money && !suggests_point;
    return may_be_thousands ? in_doubt(DT_DOUBT_POINT) : in_style(DT_STYLE_FIRST);
}

static dt_reading choose_order(dt_traits traits) {
    dt_reading reading = in_style(DT_STYLE_EITHER);
    if (traits & DT_NOT_DATE) {
        reading = in_style(traits & DT_NOT_DAY_FIRST ? DT_STYLE_SECOND : DT_STYLE_FIRST);
    } else if (traits & DT_ORDER_MATTERS) {
        reading = in_doubt(DT_DOUBT_DAY_OR_MONTH);
    }
    if ((traits & DT_HAS_SHORT_YEAR) && (reading.doubt || !(traits & DT_NOT_YEAR_FIRST)))
        reading.doubt = DT_DOUBT_DAY_OR_YEAR;
    if (traits & DT_NEEDS_DATE_FORMAT) reading.doubt = DT_DOUBT_DATE_FORMAT;
    return reading;
}

static dt_reading as_text(dt_doubt doubt) { return (dt_reading){DT_TEXT, DT_STYLE_EITHER, doubt}; }

/* Precision goes in steps, so that few late values change it. The first step leaves room in a word for arithmetic. */
static dt_type decimal_for(dt_digits digits) {
    uint32_t count = digits.whole + digits.places;
    uint32_t precision = count <= DT_FLOAT_DIGITS      ? DT_FLOAT_DIGITS
                         : count <= DT_MAX_WORD_DIGITS ? DT_MAX_WORD_DIGITS
                                                       : DT_MAX_DECIMAL_DIGITS;
    return dt_decimal_type(precision, DT_MIN((uint32_t)digits.places, precision));
}

static dt_reading infer_number(dt_traits traits, const dt_digits by_style[2], dt_conventions file) {
    dt_reading reading = choose_mark(traits, DT_NULL, file);
    dt_digits digits = by_style[dt_side_of(reading)];
    bool is_float = traits & (dt_traits)DT_FLOAT_WITH_POINT << dt_side_of(reading);
    reading.type = !is_float                                      ? DT_INT64
                   : dt_are_floats(digits) || file.is_partly_seen ? DT_FLOAT64
                                                                  : decimal_for(digits);
    if (dt_are_floats(digits) && (traits & DT_HAS_HUGE_INTEGER)) return as_text(DT_DOUBT_NONE);
    if (!(traits & DT_HAS_SURE_NUMBER))
        return as_text(is_float || !(traits & DT_HAS_VALUE) ? DT_DOUBT_NO_VALUES : DT_DOUBT_SIGNS);
    if (!is_float && (traits & DT_HAS_SPACES) && !dt_has_tag(traits, DT_TAG_UNIT)) return as_text(DT_DOUBT_SPACES);
    bool has_bare_and_percent = (traits & DT_HAS_PERCENT) && (traits & DT_HAS_BARE_NUMBER);
    return has_bare_and_percent || dt_tags_differ(traits, DT_TAG_UNIT) ? as_text(DT_DOUBT_UNITS) : reading;
}

static dt_reading infer_moment(dt_traits traits) {
    dt_reading reading = choose_order(traits);
    reading.type = traits & DT_LACKS_DAY   ? DT_TIME
                   : traits & DT_HAS_NANOS ? DT_TIMESTAMP_NS
                   : traits & DT_HAS_TIME  ? DT_TIMESTAMP
                                           : DT_DATE;
    if (!reading.doubt && (traits & DT_HAS_NANOS) && (traits & DT_BEYOND_NANOS))
        reading.doubt = DT_DOUBT_NANOS_OR_RANGE;
    return reading;
}

static dt_reading infer_values(dt_traits traits, const dt_digits digits[2], dt_conventions file) {
    if (!(traits & DT_HAS_VALUE)) return infer_number(traits, digits, file);
    if (!(traits & DT_NOT_BOOL)) return (dt_reading){DT_BOOL, DT_STYLE_EITHER, DT_DOUBT_NONE};
    /* Before numbers, for a date_format such as %Y%m%d. */
    if ((traits & DT_NOT_DATE) != DT_NOT_DATE) return infer_moment(traits);
    return (traits & DT_NOT_NUMBER) != DT_NOT_NUMBER ? infer_number(traits, digits, file) : as_text(DT_DOUBT_NONE);
}

dt_reading dt_decide(dt_traits traits, const dt_digits digits[2], dt_type declared, dt_conventions conventions) {
    dt_reading reading = in_style(DT_STYLE_EITHER);
    if (dt_type_is_number(declared)) reading = choose_mark(traits, declared, conventions);
    if (dt_type_is_datetime(declared)) reading = choose_order(traits);
    if (declared == DT_ANY_DECIMAL) declared = decimal_for(digits[dt_side_of(reading)]);
    reading.type = declared ? declared : traits & DT_HAS_NESTED ? DT_JSON : DT_NULL;
    if (reading.type || !(traits & (DT_HAS_VALUE | DT_HAS_MISSING))) return reading;
    reading = infer_values(traits, digits, conventions);
    bool is_all_quoted = (traits & (DT_HAS_QUOTED | DT_HAS_UNQUOTED)) == DT_HAS_QUOTED;
    if (is_all_quoted && (reading.type != DT_TEXT || dt_is_ambiguity(reading.doubt))) return as_text(DT_DOUBT_QUOTES);
    return reading.doubt ? as_text(reading.doubt) : reading;
}
