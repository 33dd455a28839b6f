# The body of the fake `osascript` and `open`: it hands its argv to the stand-in and ends as it is told.
# Perl starts several times faster than Node, and a test makes dozens of these calls.
use Socket;

socket(my $app, AF_UNIX, SOCK_STREAM, 0) or die $!;
connect($app, pack_sockaddr_un(shift @ARGV)) or die $!;
syswrite($app, join(' ', map { unpack 'H*', $_ } @ARGV) . "\n");
my $code = <$app> // die "The stand-in has stopped.\n";
print { $code == 0 ? *STDOUT : *STDERR } <$app>;
exit $code;
