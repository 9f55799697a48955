#!/usr/bin/env perl
# Writes core/expr/regex/unicode_tables.c from the Unicode database that comes with Perl:
#     perl scripts/unicode_tables.pl > core/expr/regex/unicode_tables.c
use strict;
use warnings;
use Unicode::UCD 'prop_invmap';

# At most 31 of each, since a run has five bits for its name.
my @categories = qw(Cc Cf Co Cs Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs);
my @scripts = qw(Arabic Armenian Bengali Bopomofo Common Cyrillic Devanagari Ethiopic Georgian Greek Gujarati Gurmukhi
  Han Hangul Hebrew Hiragana Inherited Kannada Katakana Khmer Lao Latin Malayalam Mongolian Myanmar Oriya Sinhala Tamil
  Telugu Thai Tibetan);

sub print_table {
    my ($table, $property, @names) = @_;
    my %positions = map { $names[$_] => $_ + 1 } 0 .. $#names;
    my ($starts, $values) = prop_invmap($property);
    my ($first, @bytes) = (0);
    for my $i (0 .. $#$starts) {
        my $position = $positions{ $values->[$i] } // 0;
        next if $i < $#$starts && $position == ($positions{ $values->[ $i + 1 ] } // 0);
        my $end = $starts->[ $i + 1 ] // 0x110000;
        my $run = ($end - $first) * 32 + $position;
        for (; $run >= 128; $run >>= 7) { push @bytes, $run % 128 + 128 }
        push @bytes, $run;
        $first = $end;
    }
    print "\nconst char dt_${table}_names[] =";
    print "\n    \"", join(' ', splice @names, 0, 12), ' "' while @names;
    print ";\nconst uint8_t dt_${table}_runs[] = {\n";
    print '    ', join(',', splice @bytes, 0, 28), ",\n" while @bytes;
    print "};\n";
}

my $version = Unicode::UCD::UnicodeVersion();
print "/* unicode_tables.c: from Unicode $version, written by scripts/unicode_tables.pl. set.h has the format. */\n";
print "#include \"expr/regex/set.h\"\n\n// clang-format off";
print_table('category', 'General_Category', @categories);
print_table('script', 'Script', @scripts);
